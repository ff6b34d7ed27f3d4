// Store the $erasures, $revocations and $marks, each a node's properties. They may be of any user.
CYPHER 25
CALL () { UNWIND $erasures AS row MERGE (n:Erasure {ag_key: row.ag_key}) SET n = row }
CALL () { UNWIND $revocations AS row MERGE (n:Revocation {ag_key: row.ag_key}) SET n = row }
CALL () { UNWIND $marks AS row MERGE (:Forgotten {ag_key: row.ag_key}) }
