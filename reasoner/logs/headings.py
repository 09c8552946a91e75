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
    *("unixtime", "epoch"),
)
DATE = ("date", "day")
START = (
    *("start", "starttime", "startdate", "started", "startedat", "startsat"),
    *("begin", "begintime", "from", "since"),
)
RECOVERY = ("recoverytime", "recoveredat", "resolvedat")
"""Ends that are often empty throughout, since nothing has recovered yet."""
END = (
    *("end", "endtime", "enddate", "ended", "endedat", "endsat"),
    *("stop", "stoptime", "finish", "to", "until", *RECOVERY),
)
NAME = ("entityid", "name", "variable", "fluent")
"""Each of these is the whole name."""
NAME_PART = (
    *("entity", "host", "hostname", "node", "device", "deviceid", "devicename", "sensor"),
    *("sensorid", "service", "component", "link", "path", "probe", "target", "check", "monitor"),
    *("signal", "metric", "activity"),
)
"""Where a table has several of these, they make up the name together."""
TAG = (
    *("metricname", "label", "instance", "endpoint", "url", "topic", "channel", "port", "item"),
    *("field", "measurement", "job", "problem", "id"),
)
"""These, and `*_id`, join a name only where they tell series apart, or nothing else names them."""
CODED = ("status", "result", "statuscode", "code")
"""Integers under these are states, and not amounts."""
VALUE = ("value", "metricvalue", "state", "status", "result", "outcome", "val", "conclusion")
VERDICT = ("success", "ok", "up")
"""These head the values of a long table, or are names in a wide one."""
REMARKS = (
    *("note", "notes", "comment", "comments", "message", "msg", "description", "details"),
    *("reason", "cause", "error", "output", "severity", "remark", "remarks"),
)
HYPOTHESIS = ("hypothesis", "hypotheses")
OF_A_HYPOTHESIS = ("supports", "support", "weight", "logweight", "probability")
"""One of each marks a table for `interpret`."""
ROW_NUMBER = ("", "index", "unnamed0", "id", "entryid", "record")


def key(heading: str) -> str:
    """Reduce a heading to its letters and digits, less any unit in brackets."""
    folded = unicodedata.normalize("NFKC", heading).casefold()
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", folded)
