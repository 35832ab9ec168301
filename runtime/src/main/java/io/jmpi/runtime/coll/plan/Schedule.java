package io.jmpi.runtime.coll.plan;

/**
 * One rank's part in a collective: the steps that an algorithm has written for one {@link ScheduleKey}. Blocking,
 * nonblocking and persistent calls all run the same one. Immutable.
 *
 * @param scratchBytes how much scratch memory its steps need
 * @param longestStep the largest count of any step
 * @param contributors how many ranks' elements go into this rank's result
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record Schedule(Step[] steps, long scratchBytes, long longestStep, int contributors) {}
