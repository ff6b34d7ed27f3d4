// Format 3: projects are known by their repositories, and more kinds of key are redacted. Each
// user's memory is marked, and brings itself up to date when it is next used. No parameters.
CYPHER 25
MATCH (p:Persona) WHERE p.ag_key IS NOT NULL AND p.projects IS NULL
SET p.upgrading = '{}';
