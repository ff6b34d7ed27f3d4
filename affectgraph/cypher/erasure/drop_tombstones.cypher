// Drop the tombstones in $marks, so that what was forgotten can be imported again.
CYPHER 25
UNWIND $marks AS tombstone
MATCH (f:Forgotten {ag_key: $owner + tombstone})
DELETE f
