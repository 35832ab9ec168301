/**
 * Calls into C and Linux, and the plumbing that all other packages share, such as the codec and the handshake. Only
 * {@link io.jmpi.sys.Native} uses restricted methods. It uses no other package of jmpi.
 */
package io.jmpi.sys;
