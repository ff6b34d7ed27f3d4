// All that the store keeps beside its users' memories. No parameters.
CYPHER 25
RETURN
  COLLECT { MATCH (n:Erasure) WHERE n.ag_key IS NOT NULL RETURN properties(n) } AS erasures,
  COLLECT { MATCH (n:Revocation) WHERE n.ag_key IS NOT NULL RETURN properties(n) } AS revocations,
  COLLECT { MATCH (n:Forgotten) WHERE n.ag_key IS NOT NULL RETURN properties(n) } AS marks
