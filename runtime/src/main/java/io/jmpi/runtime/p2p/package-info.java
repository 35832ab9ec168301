/**
 * Sends, receives and probes on a communicator, and the waits of requests. It checks arguments, starts the engine's
 * operations, and turns their failures into the API's exceptions. It may use the engine, and the runtime's packages up
 * to {@code runtime.window}.
 */
package io.jmpi.runtime.p2p;
