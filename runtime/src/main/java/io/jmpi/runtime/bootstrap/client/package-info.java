/**
 * A rank's end of the connection to its coordinator: a plain socket with a reader thread and a heartbeat thread. The
 * rest of the runtime sees it as {@code Membership}. It may use {@code bootstrap.protocol}, {@code diagnosis} and
 * {@code settings}.
 */
package io.jmpi.runtime.bootstrap.client;
