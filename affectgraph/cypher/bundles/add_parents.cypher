// Join each scenario in $ids to the parent that it names, or clear the name if there is none.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
WHERE s.parent IS NOT NULL AND NOT EXISTS { (s)-[:PART_OF]->() }
OPTIONAL MATCH (parent:Scenario {ag_key: $owner + 's:' + s.parent})
SET s.parent = parent.uid
WITH s, parent WHERE parent IS NOT NULL
CREATE (s)-[:PART_OF]->(parent)
