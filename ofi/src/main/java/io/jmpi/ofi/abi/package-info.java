/**
 * Loads libfabric, and holds every constant and struct offset that jmpi takes from its headers. It also keeps the
 * library from changing the JVM's signal handlers. It may use only sys.
 */
package io.jmpi.ofi.abi;
