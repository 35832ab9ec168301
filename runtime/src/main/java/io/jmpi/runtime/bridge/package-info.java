/**
 * The interface through which {@code io.jmpi} hands what is private to it to {@code runtime.spi}. It may use the
 * runtime's packages up to {@code runtime.rank}, and names no class of the API.
 */
package io.jmpi.runtime.bridge;
