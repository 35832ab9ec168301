/**
 * The report and the self-check of {@code jmpi info}. This package may use all of the runtime, including the public
 * API. Only the launcher uses it.
 */
package io.jmpi.runtime.info;
