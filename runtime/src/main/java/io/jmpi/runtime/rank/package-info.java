/**
 * A rank's life cycle: joining a job, running ranks as threads, admitting replacements, and leaving. It also notices
 * a program that has ended without closing. It may use every package below {@code io.jmpi}.
 */
package io.jmpi.runtime.rank;
