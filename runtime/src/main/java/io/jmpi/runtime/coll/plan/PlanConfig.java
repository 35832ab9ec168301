package io.jmpi.runtime.coll.plan;

import java.util.List;
import java.util.StringJoiner;

/**
 * The settings that shape schedules, which must be the same on all ranks.
 *
 * @param segmentBytes the unit in which long vectors are pipelined, and so the measure of scratch memory
 * @param reproducible whether reductions keep {@link ReductionOrder#TREE}
 * @param checked whether each collective ends with a barrier, so that no rank can miss a disagreement
 */
public record PlanConfig(List<Rule> overrides, long segmentBytes, boolean reproducible, boolean checked) {
    /** Equal for equal settings, in any JVM. */
    public String summary() {
        StringJoiner rules = new StringJoiner(",").setEmptyValue("auto");
        for (Rule rule : overrides) {
            rules.add(rule.collective() + ":" + rule.algorithm()
                    + (rule.maxBytes() == Long.MAX_VALUE ? "" : ":" + rule.maxBytes()));
        }

        return "coll.algorithms=" + rules + " coll.segment=" + segmentBytes + " coll.reproducible=" + reproducible
                + " coll.check=" + checked;
    }
}
