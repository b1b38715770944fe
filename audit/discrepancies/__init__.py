"""A lab's view of where its log and the inventories differ, and its answers: explanations and exemptions."""
