package io.jmpi.runtime.coll.plan;

/**
 * Trees of depth log2(size), for short vectors. With 5 ranks and root 0, the root's children are 4, 2 and 1, and the
 * child of 2 is 3.
 */
final class Binomial {
    private Binomial() {}

    /** A rank's position: how far after the root it is, and how many ranks its subtree has from there on. */
    private record TreeNode(int distance, int span) {
        static TreeNode of(ScheduleBuilder plan, int root) {
            int distance = plan.after(-root);
            return new TreeNode(
                    distance,
                    distance == 0 ? plan.size : Math.min(Integer.lowestOneBit(distance), plan.size - distance));
        }

        int parent(ScheduleBuilder plan) {
            return plan.after(-Integer.lowestOneBit(distance));
        }

        int farthestChild() {
            return Integer.highestOneBit(span - 1);
        }

        int spanOf(int child) {
            return Math.min(child, span - child);
        }
    }

    /** Goes up the tree and down again. That takes twice the rounds of dissemination, but the fewest messages. */
    static void barrier(ScheduleBuilder plan) {
        gather(plan, BufferOffset.NOWHERE, BufferOffset.NOWHERE, 0, 0);
        broadcast(plan, BufferOffset.NOWHERE, 0, 0);
    }

    static void allReduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        reduce(plan, in, out, count, 0);
        broadcast(plan, out, count, 0);
    }

    static void broadcast(ScheduleBuilder plan, BufferOffset data, long count, int root) {
        TreeNode node = TreeNode.of(plan, root);
        if (plan.rank != root) {
            plan.receive(node.parent(plan), data, count);
            plan.await();
        }
        for (int child = node.farthestChild(); child > 0; child /= 2) {
            plan.send(plan.after(child), data, count);
        }
        plan.await();
    }

    static void gather(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count, int root) {
        TreeNode node = TreeNode.of(plan, root);
        plan.inPasses(count, plan.passPerRank(), (skipped, part) -> {
            BufferOffset subtree = plan.like(in, node.span * part);
            plan.copy(in.plus(skipped), subtree, part);
            for (int child = 1; child < node.span; child *= 2) {
                plan.receive(plan.after(child), subtree.plus(child * part), node.spanOf(child) * part);
            }
            plan.await();
            if (plan.rank != root) {
                plan.send(node.parent(plan), subtree, node.span * part);
                plan.await();
            }
            for (int each = 0; plan.rank == root && each < plan.size; each++) {
                plan.copy(subtree.plus(each * part), out.plus(plan.after(each) * count + skipped), part);
            }
        });
    }

    static void scatter(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count, int root) {
        TreeNode node = TreeNode.of(plan, root);
        plan.inPasses(count, plan.passPerRank(), (skipped, part) -> {
            BufferOffset subtree = plan.like(in, node.span * part);
            for (int each = 0; plan.rank == root && each < plan.size; each++) {
                plan.copy(in.plus(plan.after(each) * count + skipped), subtree.plus(each * part), part);
            }
            if (plan.rank != root) {
                plan.receive(node.parent(plan), subtree, node.span * part);
                plan.await();
            }
            for (int child = node.farthestChild(); child > 0; child /= 2) {
                plan.send(plan.after(child), subtree.plus(child * part), node.spanOf(child) * part);
            }
            plan.await();
            if (plan.rank != root || !out.isAt(in.plus(root * count))) {
                plan.copy(subtree, out.plus(skipped), part);
            }
        });
    }

    /**
     * Follows {@link PowerOfTwoFold}'s tree whatever the root is. Of two siblings, the one whose bit in that round
     * equals the root's takes the partial result on.
     */
    static void reduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count, int root) {
        PowerOfTwoFold fold = new PowerOfTwoFold(plan, root);
        int difference = fold.index ^ fold.indexOf(root);
        plan.inPasses(count, plan.segment(), (skipped, part) -> {
            BufferOffset landing = plan.partials(part);
            BufferOffset sum = plan.partials(part);
            BufferOffset value = fold.enter(in.plus(skipped), landing, sum, part);
            for (int bit = 1; bit < fold.size && fold.isActive(plan.rank) && (difference & (bit - 1)) == 0; bit *= 2) {
                int sibling = fold.rankOf(fold.index ^ bit);
                if ((difference & bit) != 0) {
                    plan.send(sibling, value, part);
                } else {
                    plan.receiveAndCombine(
                            sibling, landing, value, 2 * bit == fold.size ? out.plus(skipped) : sum, part);
                    value = sum;
                }
                plan.await();
            }
        });
    }
}
