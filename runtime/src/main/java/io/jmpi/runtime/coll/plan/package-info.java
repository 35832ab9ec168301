/**
 * The algorithms of collectives, and the table that chooses among them. An algorithm writes a schedule of steps from
 * the shape of a call, and never touches memory or the engine. It uses no other package of jmpi.
 */
package io.jmpi.runtime.coll.plan;
