// Whether the scenario $inner is $outer or one of its descendants.
CYPHER 25
MATCH (inner:Scenario {ag_key: $owner + 's:' + $inner})
RETURN EXISTS { (inner)-[:PART_OF]->*(:Scenario {uid: $outer}) } AS within
