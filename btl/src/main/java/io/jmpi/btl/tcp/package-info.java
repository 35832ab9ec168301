/**
 * The transport over plain sockets, which needs no library. It connects two ranks when one of them first sends, and
 * authenticates both ends. It may use sys and btl.
 */
package io.jmpi.btl.tcp;
