// Put the note of each of $rows in the place of the stored one. The key is not set again: Neo4j
// would then still find the event by it after this transaction has deleted it.
CYPHER 25
UNWIND $rows AS row
MATCH (e:Event {ag_key: row.ag_key})
SET e.data = row.data, e.name = row.name
