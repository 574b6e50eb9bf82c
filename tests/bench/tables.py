"""The measurements as they come, and the targets at the end."""

import statistics


def median(measures, what="seconds"):
    return statistics.median(getattr(measure, what) for measure in measures)


def _row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _head(*cells):
    _row(*cells)
    print(f"|{'---|' * len(cells)}")


class Tables:
    def __init__(self):
        self._targets = []
        _head("Case", "Tool", "Seconds (range)", "CPU s: tool, cluster", "Peak MB", "Reads, writes")

    def measured(self, case, tool, measures):
        seconds = [measure.seconds for measure in measures]
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}" if len(seconds) > 1 else "one run"
        _row(
            case,
            tool,
            f"{median(measures):.2f} ({spread})",
            f"{median(measures, 'cpu'):.1f}, {median(measures, 'cluster_cpu'):.1f}",
            f"{max(measure.megabytes for measure in measures):.0f}",
            f"{median(measures, 'reads'):.0f}, {median(measures, 'writes'):.0f}",
        )

    def target(self, what, value, most=None, least=None):
        met = value >= least if most is None else value <= most
        bound = f"{least} or more" if most is None else f"{most} or less"
        shown = f"{value:.3g}" if value < 1000 else f"{value:.0f}"
        self._targets.append((what, bound, shown, "yes" if met else "**no**"))

    def print_targets(self):
        print()
        _head("Figure", "Target", "Measured", "Met")
        for row in self._targets:
            _row(*row)
