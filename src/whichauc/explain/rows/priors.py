"""How usual each row rule is. These are judgements, not measurements.

Every table holds weights, which are scaled to add up to one among the entries that a file allows. So a form
keeps its share however many members it has, and thousands of date ranges cannot dilute "the last 28 days".
"""

# A family is the parts that its rules have, in the order in which they apply.
FAMILIES = {
    ("filter",): 28,
    ("period",): 17,
    ("period", "filter"): 20,
    ("filter", "filter"): 12,
    ("period", "filter", "filter"): 1,
    ("labels",): 5,
    ("period", "labels"): 1,
    ("filter", "labels"): 1,
    ("period", "filter", "labels"): 0.5,
    ("entity",): 3,
    ("period", "entity"): 0.7,
    ("filter", "entity"): 0.7,
    ("limit",): 8,
    ("padding",): 1,
    ("unlabelled",): 12,
    ("period", "unlabelled"): 3,
    ("filter", "unlabelled"): 3,
}
SERIES_FAMILIES = {
    ("window",): 50,
    ("window", "filter"): 28,
    ("window", "labels"): 12,
    ("window", "filter", "filter"): 3,
    ("window", "filter", "labels"): 4,
    ("window", "entity"): 2,
    ("window", "unlabelled"): 12,
}
# A file that allows few families does not make those few certain: they grow by at most this factor.
MOST_GROWTH = 3
# Who combines filters and periods picks usual ones: there a member weighs its share, up to a cap, to a power.
COMBINED_CAP, COMBINED_POWER = {"filter": 0.015, "period": 0.05}, 1.7

COLUMNS = {"category": 1.0, "amount": 1.0, "score": 0.7, "missing": 0.25}
COLUMNS |= {"few numbers": 0.7, "threshold on few numbers": 0.25, "one number": 0.15, "prediction": 0.05}
CATEGORY_FORMS = {"value": 44, "all but a value": 36, "two values": 13, "all but two values": 7}
AMOUNT_FORMS = {">=": 30, ">": 28, "<": 19, "<=": 17, "between": 6}
MISSING_FORMS = {"present": 4, "missing": 1}
# By the significant digits of a threshold. Others have one digit, two that end in 5, or any two.
ROUND_NUMBERS = {"0": 10, "1": 8, "5": 6, "2": 3.5, "25": 2.5}
LESS_ROUND = {"one digit": 1.5, "ends in 5": 0.5, "two digits": 0.04}
# Ages, days in a year and probabilities, which are usual without being round.
OTHER_THRESHOLDS = (16.0, 18.0, 21.0, 65.0, 180.0, 365.0, 0.95, 0.99)
# Values that a dashboard tends to leave out weigh this much more.
LEFT_OUT = ("test", "internal", "unknown", "other", "bot", "demo", "staff", "employee", "none", "cancelled")
LEFT_OUT_FACTOR = 3

PERIOD_FORMS = {
    "last days": 40,
    "last days, ending earlier": 8,
    "last hours": 5,
    "all but the last days": 5,
    "calendar": 12,
    "month": 7,
    "week": 7,
    "months": 2,
    "day": 3,
    "since a day": 4,
    "before a day": 3,
    "range of days": 14,
}
DAYS = {1: 3, 2: 1, 3: 2, 5: 1, 7: 10, 10: 1.5, 14: 7, 15: 1, 21: 1.5, 28: 7, 30: 10, 31: 0.5, 45: 1, 60: 3}
DAYS |= {56: 0.5, 90: 4, 120: 0.5, 180: 1.5, 365: 1.5}
OTHER_DAYS = 0.08
SKIPPED_DAYS = {1: 10, 2: 1.5, 3: 1.5, 7: 2, 14: 1, 30: 1}
HOURS = {1: 1, 2: 0.3, 3: 0.3, 6: 1, 12: 1, 36: 0.3}
CALENDAR = {"last month": 8, "this month": 6, "last week": 6, "this week": 3}
CALENDAR |= {"last quarter": 2, "this quarter": 2, "this year": 2}
WEEK_STARTS = {"monday": 12, "sunday": 6, "saturday": 0.6}
WEEK_STARTS |= dict.fromkeys(("tuesday", "wednesday", "thursday", "friday"), 0.2)

# The share of periods, and of windows, whose days begin in another zone than the file's.
OTHER_ZONE = {"period": 0.15, "window": 0.4, "window, with --timezone": 0.05}
STAMPED_AT_MIDNIGHT = 50
ZONES = {
    "UTC": 6,
    "America/New_York": 8,
    "America/Los_Angeles": 8,
    "Europe/Berlin": 8,
    "Europe/London": 4,
    "America/Chicago": 4,
    "Asia/Kolkata": 3,
    "Asia/Tokyo": 3,
    "Asia/Singapore": 3,
    "Australia/Sydney": 2,
    "America/Sao_Paulo": 2,
    "America/Denver": 1.5,
    "Europe/Helsinki": 1,
    "Europe/Istanbul": 1,
    "Asia/Dubai": 0.7,
    "Asia/Jakarta": 0.7,
    "America/Mexico_City": 0.7,
    "Pacific/Auckland": 0.7,
}
ZONES |= dict.fromkeys(("America/Bogota", "America/Phoenix", "America/Halifax", "America/Santiago"), 0.3)
ZONES |= dict.fromkeys(("Africa/Lagos", "Africa/Johannesburg", "Asia/Jerusalem", "Asia/Karachi"), 0.3)
ZONES |= dict.fromkeys(("Australia/Brisbane", "Australia/Adelaide", "Asia/Dhaka", "Asia/Tehran"), 0.2)
ZONES |= dict.fromkeys(("America/Anchorage", "Pacific/Honolulu", "Asia/Kathmandu", "Etc/GMT+8"), 0.2)

WINDOW_FORMS = {"own": 55, "trailing": 30, "start": 7, "month": 5, "week": 3}
TRAILING: dict[str, dict[int, float]] = {
    "hour": {2: 1, 3: 2, 4: 1, 6: 3, 8: 1, 12: 3, 24: 8, 36: 0.5, 48: 2, 72: 2, 168: 1},
    "day": {2: 1.5, 3: 4, 5: 1, 7: 12, 8: 0.7, 10: 1, 14: 5, 15: 0.5, 21: 0.7, 28: 4, 30: 5, 60: 0.7, 90: 1},
    "week": {2: 3, 3: 1, 4: 5, 6: 0.5, 8: 1, 12: 1, 13: 1},
    "month": {2: 1, 3: 5, 6: 2, 12: 2},
}
OTHER_TRAILING = 0.08
# How many units before its stamp a window ends, where 0 holds the stamp's own unit.
SHIFTS = {0: 62, 1: 28, 2: 3, 3: 1.5, 7: 1.5, -1: 1.5, 4: 0.3, 5: 0.3, 6: 0.2, 14: 0.7, 28: 0.2, 30: 0.5}

LABEL_FORMS = {"days_after": 40, "within_days": 35, "known_at": 25}
WAITED_DAYS = {
    0: 8,
    1: 6,
    2: 2.5,
    3: 4,
    5: 2,
    7: 8,
    10: 1.5,
    14: 5,
    15: 0.7,
    21: 1.5,
    28: 2,
    30: 6,
    45: 1,
    60: 2,
    90: 2,
}
UNKNOWN_LABELS = {"negative": 7, "dropped": 3}
ENTITY_FORMS = {"last": 35, "first": 30, "highest": 22, "top-scored": 13}

LIMIT_FORMS = {"first": 26, "last": 12, "top": 17, "share": 22, "whole batches": 23}
BATCHES = {8: 2, 16: 4, 32: 8, 64: 7, 128: 6, 256: 5, 512: 3, 1024: 3, 2048: 1.5, 4096: 1.5, 8192: 0.7}
BATCHES |= {2: 0.5, 4: 1, 10: 0.5, 20: 0.3, 24: 0.3, 48: 0.4, 50: 0.5, 96: 0.4, 100: 1.5, 200: 0.5}
BATCHES |= {192: 0.2, 384: 0.2, 500: 0.5, 1000: 1.5, 5000: 0.3, 10_000: 0.5, 16_384: 0.3}
WORKERS = {2: 8, 3: 1.5, 4: 8, 6: 1, 8: 7, 16: 2, 32: 1, 64: 0.5}
FIRST_WORKER = 0.7
DEALT = {"in turn": 7, "in blocks": 3}
