"""Report format 2: spot checks, each result's assurance, and counting that nothing a lab controls can lower unseen.

The tally has four stages, and `document.py` runs them:

1. `sorting/` folds the log's headers into a little for each tree of runs, and keeps the rest in `ledger.py`.
2. It also splits the trees and the inventories' jobs by job, into parts that wait on disk.
3. Each part is counted alone: `reconcile.py` sets its runs against its jobs, and `tally.py` counts each event type.
4. The parts' tallies are added up (`sums.py`), and `results.py` and `claims.py` give the bounds and the sentences.

What format 1 does alike is imported from it, which is safe because it is frozen.
"""
