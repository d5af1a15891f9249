"""A verification, as text."""

from typing import Any

from .output import print_table

_ROWS_SHOWN = 10


def print_verification(result: dict[str, Any]) -> None:
    records = result["records"]
    facts = {
        "target": result["target"],
        "self-test": "passed" if result["self_test"] else "FAILED",
        "agreement": f"{result['agreement']:.2%} of {len(records)} records",
        "healthy on the node only": len(result["falsely_healthy"]),
        "accuracy": result["accuracy"] and f"{result['accuracy']:.2%} (host {result['host_accuracy']:.2%})",
        "counts per g, or unit": result["scales"] and ", ".join(f"{scale:g}" for scale in result["scales"]),
        "clipped, saturated": f"{result['clipped']}, {result['saturated']} records",
        "instructions": result.get("instructions") and f"{result['instructions']:,} a record",
        "flash": result.get("flash_bytes") and f"{result['flash_bytes']:,} bytes",
        "RAM": result.get("ram_bytes")
        and f"{result['ram_bytes']:,} bytes, with the stack and the input buffer",
    }
    for name, value in facts.items():
        if value is not None:
            print(f"{name:<26}{value}")
    if result["disagreements"]:
        print()
        worst_first = dict.fromkeys(result["falsely_healthy"] + result["disagreements"])
        rows = [
            (
                i,
                *(records[i][key] for key in ("source", "verdict", "host_verdict")),
                f"{records[i]['novelty']:.3g}",
            )
            for i in list(worst_first)[:_ROWS_SHOWN]
        ]
        print_table(["record", "source", "node", "host", "novelty"], rows)
