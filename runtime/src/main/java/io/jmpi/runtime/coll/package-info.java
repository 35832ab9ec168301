/**
 * What all collectives share: the checks of their arguments, their numbering, the detection of mismatched calls, and
 * waiting. A {@link io.jmpi.runtime.coll.CollComponent} moves the data, and lies in a package above this one. It may
 * use communicators and all that lies below them, and names no component.
 */
package io.jmpi.runtime.coll;
