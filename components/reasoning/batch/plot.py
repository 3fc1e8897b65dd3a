"""Accuracy against the number of samples, as SVG that takes the colour of the text around it."""

from math import ceil, log2

from .models import Metrics

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 400, 240, 46, 384, 34, 196
GRID_LINES = 5
TEAL, AMBER = "#0d9488", "#d97706"  # Both can be read on a light and on a dark page.


def accuracy_plot(metrics: Metrics | None) -> str:
    """Nothing where there is no curve: without golds, with one sample, or with early stopping."""
    if metrics is None or len(metrics.pass_at_k) < 2:
        return ""
    most = max(metrics.pass_at_k)
    ceiling = max(ceil(metrics.pass_at_k[most] * 4), 1) / 4

    def x(k: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * log2(k) / log2(most), 1)

    def y(share: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * share / ceiling, 1)

    parts = [_text((LEFT + RIGHT) / 2, HEIGHT - 6, "Samples (k)", "middle")]
    for share in (ceiling * step / GRID_LINES for step in range(GRID_LINES + 1)):
        parts.append(f'<path d="M{LEFT} {y(share)}H{RIGHT}" stroke="currentColor" opacity="0.15"/>')
        parts.append(_text(LEFT - 8, y(share) + 4, f"{share:.0%}", "end"))
    # A power of two just below n would be printed over it.
    parts += [_text(x(k), BOTTOM + 18, str(k), "middle") for k in metrics.pass_at_k if not 0 < RIGHT - x(k) < 24]
    for name, meaning, curve, colour, dashes, start in (
        ("pass", "any is right", metrics.pass_at_k, AMBER, "5 4", 16),
        ("maj", "the vote is right", metrics.maj_at_k, TEAL, "none", 196),
    ):
        pen = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        points = " ".join(f"{x(k)},{y(share)}" for k, share in curve.items())
        parts += [f'<path d="M{start} 12h24" {pen}/>', _text(start + 30, 16, f"{name}@k: {meaning}", "start")]
        parts.append(f'<polyline points="{points}" {pen}/>')
        parts += [
            f'<circle cx="{x(k)}" cy="{y(share)}" r="4" fill="{colour}"><title>{name}@{k}: {share:.1%}</title></circle>'
            for k, share in curve.items()
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" font-size="13"'
        f' font-family="sans-serif" aria-label="Accuracy against the number of samples">{"".join(parts)}</svg>'
    )


def _text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="currentColor">{words}</text>'
