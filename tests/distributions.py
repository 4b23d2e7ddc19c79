"""Installing a plug-in without pip."""


def install(site, groups, version="1.0"):
    """Write the metadata of `watchfloor-toy` into `site`. `groups` has each group's entry points, by their names."""
    metadata = site / "watchfloor_toy.dist-info"
    metadata.mkdir(parents=True, exist_ok=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: watchfloor-toy\nVersion: {version}\n")
    lines = []
    for group, entries in groups.items():
        lines.append(f"[{group}]")
        lines += [f"{name} = {target}" for name, target in entries.items()]
    (metadata / "entry_points.txt").write_text("\n".join(lines))
