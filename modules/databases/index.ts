const postgresql = { partial: true, group: 'all', alsoIn: ['community.general'] } as const;
const mysql = { partial: true, group: 'all', alsoIn: ['ansible.mysql', 'community.general'] } as const;

export const databases = {
  'community.mysql.mysql_db': { ...mysql, load: () => import('./mysql/db.ts') },
  'community.mysql.mysql_query': { ...mysql, load: () => import('./mysql/query.ts') },
  'community.mysql.mysql_user': { ...mysql, load: () => import('./mysql/user.ts') },
  'community.postgresql.postgresql_db': { ...postgresql, load: () => import('./postgresql/db.ts') },
  'community.postgresql.postgresql_ext': { ...postgresql, load: () => import('./postgresql/ext.ts') },
  'community.postgresql.postgresql_privs': { ...postgresql, load: () => import('./postgresql/privs.ts') },
  'community.postgresql.postgresql_query': { ...postgresql, load: () => import('./postgresql/query.ts') },
  'community.postgresql.postgresql_user': { ...postgresql, load: () => import('./postgresql/user.ts') },
} as const;
