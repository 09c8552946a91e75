"""The usual headings of a log's columns. In each list, the earlier one wins.

>>> key("Last Changed (UTC)") in TIME
True
"""

import re
import unicodedata

CHANGE_TIME = "lastchanged"
"""The heading that marks a log as one of events."""

TIME = (
    *(CHANGE_TIME, "timestamp", "datetime", "time", "date", "lastupdated", "eventtime"),
    *("checkedat", "createdat", "recordedat", "ts", "when", "t", "step", "tick", "day"),
)
DATE = ("date", "day")
START = (
    *("start", "starttime", "startdate", "started", "startedat", "startsat"),
    *("begin", "begintime", "from", "since"),
)
END = (
    *("end", "endtime", "enddate", "ended", "endedat", "endsat"),
    *("stop", "stoptime", "finish", "to", "until"),
)
NAME = ("entityid", "name", "variable", "fluent")
"""Each of these is the whole name."""
NAME_PART = (
    *("entity", "host", "hostname", "node", "device", "deviceid", "devicename", "sensor"),
    *("sensorid", "service", "component", "link", "path", "probe", "target", "check", "monitor"),
    *("signal", "metric", "activity"),
)
"""Where a table has several of these, they make up the name together."""
VALUE = ("value", "state", "status", "result", "outcome", "val")
REMARK = ("note", "notes", "comment", "comments", "message", "description", "details", "reason")
"""Text that is never taken for names."""
ROW_NUMBER = ("", "index", "unnamed0")


def key(heading: str) -> str:
    """Reduce a heading to its letters and digits, less any unit in brackets."""
    folded = unicodedata.normalize("NFKC", heading).casefold()
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", folded)
