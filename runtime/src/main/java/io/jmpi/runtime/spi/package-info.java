/**
 * What other code of jmpi needs of the API's objects beyond their public methods. It may use {@code io.jmpi} and every
 * package below that.
 */
package io.jmpi.runtime.spi;
