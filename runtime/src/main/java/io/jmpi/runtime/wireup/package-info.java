/**
 * Exchanges addresses as a job forms, opens the transports, lists the rendezvous protocols and builds the engine. It
 * may use the lower modules, the settings and the bootstrap.
 */
package io.jmpi.runtime.wireup;
