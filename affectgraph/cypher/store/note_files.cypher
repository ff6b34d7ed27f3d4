// Note that $files were imported whole. Each is a hashed path and a hash.
CYPHER 25
UNWIND $files AS file
MERGE (f:ImportedFile {ag_key: $owner + file[0]})
SET f.ag_user = $user, f.fingerprint = file[1]
