"""How a measured figure is printed."""


def report(measure: str, value: float, target: float | None = None, baseline: str = "", at_most: bool = False) -> None:
    notes = [f"baseline {baseline}"] if baseline else []
    if target is not None:
        met = value <= target if at_most else value >= target
        notes.append(f"target {'at most ' * at_most}{target:g}: {'met' if met else 'missed'}")
    print(f"{measure:<72} {value:8.3f}  {'; '.join(notes)}", flush=True)
