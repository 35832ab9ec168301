/**
 * Starts, watches and ends the ranks of this host, for the launcher or for an agent. Of the launcher it uses {@code
 * base}, {@code output} and {@code program}.
 */
package io.jmpi.launcher.node;
