/**
 * Declares each setting once, and resolves its value from options, system properties and the environment. It uses the
 * lower layers only for the limits and choices that a value is checked against.
 */
package io.jmpi.runtime.settings;
