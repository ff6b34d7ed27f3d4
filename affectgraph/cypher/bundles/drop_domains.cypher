// Delete the domains in $names, and the events in $events. For the SET, see take_out.
CYPHER 25
CALL () {
  UNWIND $names AS name MATCH (d:Domain {ag_key: $owner + 'd:' + name}) SET d = {} DETACH DELETE d
}
UNWIND $events AS id
MATCH (e:Event {ag_key: $owner + id})
DELETE e
