from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    invoices = [(f"INV{n:05}", rng.choice(["autumn", "spring", "summer"])) for n in range(180)]
    mandates = [(f"DD-{n:03}", invoice) for n, (invoice, _) in enumerate(invoices[:50])]
    payments = []
    for n in range(320):
        channel = rng.choices(["card", "debit", "transfer"], [5, 3, 1])[0]
        invoice = rng.choice(invoices[50:])[0]
        reference = {
            "card": invoice,
            "debit": rng.choice(mandates)[0],
            "transfer": f"FP{rng.randint(1000, 9999)}:{invoice}",
        }[channel]
        state = "cleared" if rng.random() < 0.92 else "returned"
        payments.append(
            {
                "payment": n,
                "channel": channel,
                "reference": reference,
                "state": state,
                "pence": rng.randint(15, 120) * 100,
            }
        )
    write_jsonl(folder / "payments.jsonl", payments)
    write_csv(folder / "mandates.csv", "reference invoice", mandates)
    write_csv(folder / "invoices.csv", "invoice term", invoices)
