package io.jmpi.runtime.coll.schedule;

import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.plan.PlanConfig;

/** Runs collectives as schedules of point-to-point messages. It takes every call, and so is the last resort. */
public record ScheduleComponent(PlanConfig config) implements CollComponent {
    @Override
    public Selector query(CollModule comm) {
        return new ScheduleSelector(comm, config, null);
    }
}
