/**
 * Runs ranks on another host: the remote shell, the agent that it starts there, and their messages. It may use the
 * launcher's other subpackages.
 */
package io.jmpi.launcher.remote;
