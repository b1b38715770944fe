"""Writes verdicts as one HTML page, which runs no script and loads nothing."""

from collections.abc import Iterable
from html import escape

from calibration.vetting.reports.differences import Difference
from calibration.vetting.reports.wording import BANNER, provenance, side_by_side, stage_lines
from calibration.vetting.verdicts import Verdict

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Tool verdicts</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; margin: 0 auto; max-width: 80rem; padding: 1rem; color: #1c2430 }
.banner { background: #b3261e; color: #fff; font-weight: 700; padding: .6rem 1rem; position: sticky; top: 0 }
main { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(min(28rem, 100%), 1fr)) }
section { border: 1px solid #ccd3dc; border-radius: 6px; padding: 0 1rem; overflow-wrap: anywhere }
table { border-collapse: collapse; margin-bottom: 1.5rem }
td, th { border-bottom: 1px solid #ccd3dc; padding: .3rem .8rem; text-align: left }
li, small { font-size: 13px } summary { cursor: pointer; margin: .4rem 0 }
.high { color: #b3261e } .medium { color: #8a5a00 } .low { color: #1b6b3a } .unknown { color: #5b3fa0 }
</style>"""


def page(verdicts: list[Verdict], difference: Difference | None) -> str:
    heads, *rows = side_by_side(verdicts)
    parts = [_HEAD, f'<p class="banner">{BANNER}</p>' if any(verdict.sample for verdict in verdicts) else ""]
    parts += ["<h1>Tool verdicts</h1><table>", f"<tr>{_each('th', heads)}</tr>"]
    parts += [*(f"<tr>{_each('td', row)}</tr>" for row in rows), "</table>"]
    if difference:
        parts.append(f"<h2>{escape(difference.title)}</h2><ul>{_each('li', difference.lines())}</ul>")
    return "\n".join([*parts, "<main>", *map(_section, verdicts), "</main></html>"])


def _section(verdict: Verdict) -> str:
    risk = verdict.risk
    parts = [
        f'<section><h2>{escape(verdict.specimen.label)}: <span class="{risk}">{risk}, {verdict.decision}</span></h2>',
        f"<small>{verdict.specimen.digest}</small><p>{escape(verdict.summary)}</p>",
    ]
    for found in verdict.findings:
        parts += [
            f"<details{'' if found.severity == 'low' else ' open'}>",
            f'<summary><b class="{found.severity}">{found.severity}</b> {escape(found.title)}</summary>',
            f"<small>{escape(provenance(found))}</small><ul>{_each('li', found.evidence)}</ul></details>",
        ]
    if verdict.conditions:
        parts.append(f"<h3>Conditions</h3>{_each('p', verdict.conditions)}")
    parts.append(f"<h3>Counterpoint</h3><p>{escape(verdict.counterpoint)}</p>")
    parts.append(f"<h3>Confidence: {verdict.confidence}</h3><p>{escape(verdict.confidence_reason)}</p>")
    return "".join([*parts, f"<ul>{_each('li', stage_lines(verdict))}</ul></section>"])


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
