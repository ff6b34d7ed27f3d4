// Delete all that hangs from each scenario in $ids. Its edges, domain, parent and teachings
// stay. For the SET, see take_out.
CYPHER 25
UNWIND $ids AS id
MATCH (:Scenario {ag_key: $owner + 's:' + id})
  -[:HAS_EVENT|FELT|EXPECTS|HAS_SEGMENT|HAS_TOPIC|BELIEVES|RULED]->(part)
CALL (part) { FILTER NOT part:Event SET part = {} }
DETACH DELETE part
