// Whether the token $id was revoked, and when the user was last erased whole.
CYPHER 25
RETURN EXISTS { (:Revocation {ag_key: $id}) } AS revoked, coll.max(COLLECT {
  MATCH (n:Erasure) WHERE n.ag_key STARTS WITH $owner + 'user:' RETURN n.at
}) AS erased_at
