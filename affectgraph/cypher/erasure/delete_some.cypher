// Delete up to $limit of the user's nodes with the label $label.
CYPHER 25
MATCH (n:$($label)) WHERE n.ag_key STARTS WITH $owner
WITH n LIMIT $limit
DETACH DELETE n
RETURN count(*) AS deleted
