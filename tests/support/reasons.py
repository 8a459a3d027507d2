"""A session that leaves reasons and a warning."""

RATES = """\
def fetch_rates(currency):
    return request_rates(currency, timeout=RATE_TIMEOUT)


def round_rate(rate):
    return rate.quantize(FOUR_PLACES)


def list_currencies():
    return sorted(SUPPORTED_CURRENCIES)
"""
CAUSES = {
    "fetch_rates": "The <b>bank</b> hangs at midnight",
    "round_rate": "The ledger stores four places",
    "list_currencies": "The dropdown must be stable",
}
DROPPED = "Redis cache in fetch_rates, because stale prices cost us money"


def write_rates(project):
    """Have an agent write rates.py, with a reason for each function and one dropped approach."""
    why_lines = "\n".join(f"Why rates.py:{name}: {cause}" for name, cause in CAUSES.items())
    reply = f"Added rates.py.\n\n{why_lines}\nDropped: {DROPPED}"
    project.agent("Fetch the currency rates", reply, {"rates.py": RATES})
    project.commit("Fetch the currency rates")
    project.loci("init", "--no-hooks")
