// Drop the $markers, so that forgotten scenarios can be imported again.
CYPHER 25
UNWIND $markers AS key
MATCH (f:Forgotten {ag_key: key})
DELETE f
