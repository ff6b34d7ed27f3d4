// Delete the emptied scenarios of $rows, each an id and the start of its log entries' keys.
CYPHER 25
UNWIND $rows AS row
MATCH (s:Scenario {ag_key: $owner + 's:' + row[0]})
CALL (row) { MATCH (l:Signal) WHERE l.ag_key STARTS WITH $owner + row[1] DELETE l }
CALL (s) { MATCH (s)-[:TAUGHT]->(t) DETACH DELETE t }
DETACH DELETE s
