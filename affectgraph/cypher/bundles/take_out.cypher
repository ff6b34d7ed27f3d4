// Delete the emptied scenarios of $rows, each an id and the start of its log entries' keys.
// A node that was changed and then deleted stays in its transaction's view of the indexes, unless
// its properties are cleared first.
CYPHER 25
UNWIND $rows AS row
MATCH (s:Scenario {ag_key: $owner + 's:' + row[0]})
CALL (row) { MATCH (l:Signal) WHERE l.ag_key STARTS WITH $owner + row[1] SET l = {} DELETE l }
CALL (s) { MATCH (s)-[:TAUGHT]->(t) DETACH DELETE t }
SET s = {}
DETACH DELETE s
