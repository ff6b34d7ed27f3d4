// Drop the $marks, so that what was forgotten can be imported again.
CYPHER 25
UNWIND $marks AS mark
MATCH (f:Forgotten {ag_key: $owner + mark})
DELETE f
