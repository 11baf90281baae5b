-- The statements that restate the views on a table, with their options.
CREATE OR REPLACE FUNCTION {{ procedure_schema }}.dwhc_views_on(old regclass) RETURNS text
LANGUAGE sql AS $body$
    SELECT COALESCE(string_agg(format(
        'CREATE OR REPLACE VIEW %s %s AS %s',
        v.oid::regclass, 'WITH (' || array_to_string(v.reloptions, ', ') || ')', pg_get_viewdef(v.oid)
    ), ' ' ORDER BY v.oid DESC), '')
    FROM pg_class AS v
    WHERE v.relkind = 'v' AND v.oid IN (
        SELECT r.ev_class
        FROM pg_depend AS d JOIN pg_rewrite AS r ON r.oid = d.objid
        WHERE d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_class'::regclass AND d.refobjid = old
    );
$body$;
REVOKE ALL ON FUNCTION {{ procedure_schema }}.dwhc_views_on FROM PUBLIC;

-- Fails rather than let a swap lose something that dwhc did not create.
-- Otherwise it gives the twin the old table's owner, grants, options and comment.
CREATE OR REPLACE PROCEDURE {{ procedure_schema }}.dwhc_prepare_swap(target text, old regclass, twin regclass, own_indexes name[])
LANGUAGE plpgsql AS $body$
DECLARE
    lost text;
    statement text;
BEGIN
    -- What a partition inherits from its parent comes back when the twin is attached.
    SELECT string_agg(what, ', ' ORDER BY what) INTO lost
    FROM (
        SELECT 'the index ' || c.relname FROM pg_index AS i JOIN pg_class AS c ON c.oid = i.indexrelid
        WHERE i.indrelid = old AND c.relname <> ALL (own_indexes) AND NOT c.relispartition
        UNION SELECT 'the trigger ' || tgname FROM pg_trigger WHERE tgrelid = old AND NOT tgisinternal AND tgparentid = 0
        UNION SELECT 'the policy ' || polname FROM pg_policy WHERE polrelid = old
        UNION SELECT 'row-level security' FROM pg_class WHERE oid = old AND relrowsecurity
        UNION SELECT 'the rule ' || rulename FROM pg_rewrite WHERE ev_class = old
        UNION SELECT 'the statistics ' || stxname FROM pg_statistic_ext WHERE stxrelid = old
        UNION SELECT 'the foreign key ' || conname FROM pg_constraint
        WHERE contype = 'f' AND old IN (conrelid, confrelid) AND conparentid = 0
        UNION SELECT 'the publication ' || p.pubname
        FROM pg_publication_rel AS r JOIN pg_publication AS p ON p.oid = r.prpubid WHERE r.prrelid = old
        UNION SELECT 'the materialized view ' || v.oid::regclass
        FROM pg_depend AS d JOIN pg_rewrite AS r ON r.oid = d.objid JOIN pg_class AS v ON v.oid = r.ev_class
        WHERE d.classid = 'pg_rewrite'::regclass AND d.refobjid = old AND v.relkind = 'm'
    ) AS other (what);
    IF lost IS NOT NULL THEN
        RAISE EXCEPTION '%: the swap would lose %, which dwhc did not create. Drop it, or use replacement: truncate.',
            target, lost;
    END IF;

    FOR statement IN
        SELECT text FROM (
            SELECT 1, format('ALTER TABLE %s OWNER TO %s', twin, relowner::regrole) FROM pg_class WHERE oid = old
            UNION ALL
            SELECT 2, format('COMMENT ON TABLE %s IS %L', twin, obj_description(old, 'pg_class'))
            UNION ALL
            SELECT 3, format('ALTER TABLE %s SET (%s)', twin, array_to_string(reloptions, ', '))
            FROM pg_class WHERE oid = old AND reloptions IS NOT NULL
            UNION ALL
            -- Default privileges may have given the twin more than the table has.
            SELECT 4, format('REVOKE ALL ON %s FROM %s', twin, COALESCE(NULLIF(a.grantee, 0)::regrole::text, 'PUBLIC'))
            FROM pg_class AS c, aclexplode(c.relacl) AS a WHERE c.oid = twin AND a.grantee <> c.relowner
            UNION ALL
            SELECT 5, format(
                'GRANT %s %s ON %s TO %s %s', a.privilege_type, granted.column_list, twin,
                COALESCE(NULLIF(a.grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN a.is_grantable THEN 'WITH GRANT OPTION' END
            )
            FROM (
                SELECT NULL, relacl FROM pg_class WHERE oid = old
                UNION ALL
                SELECT format('(%I)', attname), attacl FROM pg_attribute WHERE attrelid = old AND NOT attisdropped
            ) AS granted (column_list, acl), aclexplode(granted.acl) AS a
        ) AS statements (step, text)
        ORDER BY step
    LOOP
        EXECUTE statement;
    END LOOP;
END;
$body$;
REVOKE ALL ON PROCEDURE {{ procedure_schema }}.dwhc_prepare_swap FROM PUBLIC;
