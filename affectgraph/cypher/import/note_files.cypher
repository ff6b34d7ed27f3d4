// Note that $files (path, fingerprint; both hashed) were imported whole.
CYPHER 25
UNWIND $files AS file
MERGE (f:ImportedFile {ag_key: $owner + file.path})
SET f.ag_user = $user, f.fingerprint = file.fingerprint
