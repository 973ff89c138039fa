package journal

import "fmt"

// LimitPages makes the store's disk full at that many more pages.
func (s *Store) LimitPages(more int) error {
	db, err := s.database(true)
	if err != nil {
		return err
	}
	var pages int
	if err := db.QueryRow("PRAGMA page_count").Scan(&pages); err != nil {
		return err
	}
	_, err = db.Exec(fmt.Sprintf("PRAGMA max_page_count = %d", pages+more))
	return err
}
