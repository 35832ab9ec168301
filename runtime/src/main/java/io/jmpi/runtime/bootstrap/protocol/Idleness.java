package io.jmpi.runtime.bootstrap.protocol;

/**
 * What a rank tells its coordinator while all of its threads wait and none of its messages is in flight.
 *
 * @param departuresKnown how many ranks it knows to have left or failed. The news of another may yet end its wait
 * @param activity a number that grows whenever it sends, or begins or ends a long wait
 * @param endless whether its waits can be ended only by another rank, and not by a timeout
 * @param overdue whether it has been idle for long enough to deserve a hang report
 * @param subscribed whether it wants to hear when the whole job is deadlocked
 */
public record Idleness(int departuresKnown, long activity, boolean endless, boolean overdue, boolean subscribed) {}
