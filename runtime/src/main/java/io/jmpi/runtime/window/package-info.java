/**
 * One-sided communication: what lies behind {@code io.jmpi.Window}. An access goes through a transport of {@code
 * btl.rma} where one reaches the memory, and otherwise as an active message that the target's progress carries out.
 * Locks and the other synchronisation always go as active messages. It may use collectives, communicators and all that
 * lies below them.
 */
package io.jmpi.runtime.window;
