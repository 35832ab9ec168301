/**
 * Reads host files, host lists and the allocations of schedulers, and maps ranks to hosts. Of the launcher it uses only
 * {@code base}.
 */
package io.jmpi.launcher.hosts;
